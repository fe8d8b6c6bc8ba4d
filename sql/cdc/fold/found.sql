{# For each wanted value, the latest event that settles it: one with a real value, or one where the row began or ended. #}
{% from "cdc/macros.sql" import is_after, latest_first, same_key, standing_events %}
{% set key = tables.declaration.key %}
{% set is_real %}COALESCE(POSITION({{ mark }} IN e._etl_unavailable), 0) = 0{% endset %}
CREATE TEMPORARY TABLE cdc_found AS
SELECT * FROM (
    SELECT
        w._etl_winner_file, w._etl_winner_line, e.{{ column.name | name }} AS _etl_value, e._etl_op,
        {{ is_real | sql }} AS _etl_is_real,
        e._etl_position_1, e._etl_position_2, e._etl_position_3,
        ROW_NUMBER() OVER (
            PARTITION BY w._etl_winner_file, w._etl_winner_line ORDER BY {{ latest_first("e") | sql }}
        ) AS _etl_recency
    FROM ({{ standing_events(tables, horizon, key + [column], none, dialect) | sql }}) AS e
    JOIN cdc_wanted AS w ON {{ same_key(key, "w", "e", dialect) | sql }}
    WHERE (e._etl_op = 'c' OR {{ is_real | sql }})
{% if is_bounded %}
        AND {{ is_after(
            ["w._etl_position_1", "w._etl_position_2", "w._etl_position_3", "1"],
            ["e._etl_position_1", "e._etl_position_2", "e._etl_position_3", "e._etl_is_change"],
        ) | sql }}
{% endif %}
) AS ranked
WHERE _etl_recency = 1
{# In the winners' own order, DuckDB fills them in four times as fast. #}
ORDER BY _etl_winner_file, _etl_winner_line
