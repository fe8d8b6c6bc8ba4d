{% from "cdc/reading/values.sql" import from_base64, moment_from_count, natural, typed, without_exponent %}
{% from "cdc/reading/positions.sql" import postgresql, sqlserver_digits %}
{% from "cdc/reading/events.sql" import events %}
{% set columns = declaration.columns %}

{# DuckDB reads a bare fraction as a double. Where one may have more digits than that holds, or is kept as text and
   may come back spelt otherwise, the query runs again with `keeps_digits`: fractions pass through the parser as marked
   strings, and get their own digits back after it. #}
{% set long_number = "-?(?:[0-9]{8,}[.eE]|[0-9]+\\.[0-9]{8}|[0-9.]+[eE][-+]?[0-9]{3})" %}
{% set has_long_number = "[:,\\[]\\s*" ~ long_number %}
{% set has_respelt_number = has_long_number ~ "|[:,\\[]\\s*-?(?:[0-9]+\\.[0-9]+0\\b|[0-9.]+[eE]|0\\.0000)" %}
{% set mark = "kds:digits:5d1c9f:" %}

{# As text, as the base64 of bytes, and as the one member of an array or map. #}
{% set placeholder = "__debezium_unavailable_value" %}
{% set placeholders = [
    placeholder, "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==", '["' ~ placeholder ~ '"]',
    '{"' ~ placeholder ~ '":"' ~ placeholder ~ '"}', "[" ~ placeholder.encode() | join(",") ~ "]",
] %}

{# The first that is not null of these paths, one for each structure, in the event or under its payload. #}
{% macro first_of(paths) -%}
{% set found = [] %}
{% for path in paths %}
    {% set event = "event_" ~ loop.index0 %}
    {% for envelope in envelopes if has_member(envelope + path) %}
        {% set _ = found.append(event ~ "." ~ (envelope + path) | map("name") | join(".")) %}
    {% endfor %}
{% endfor %}
{{ ("coalesce(" ~ found | join(", ") ~ ")" if found | length > 1 else found[0] if found else "CAST(NULL AS VARCHAR)") | sql }}
{%- endmacro %}

{% macro cell(image, column) -%}
{% set paths = [] %}
{% for spelling in spellings[column] %}{% set _ = paths.append([image, spelling]) %}{% endfor %}
{% set json = "CAST(" ~ first_of(paths) ~ " AS VARCHAR)" %}
{% if keeps_digits %}
regexp_replace({{ json | sql }}, {{ '"' ~ mark ~ '([^"]*)"' }}, '\1', 'g')
{% else %}
{{ json | sql }}
{% endif %}
{%- endmacro %}

{% macro encoding(column, part, type) -%}
{% set own = encodings[column] %}
CAST({% if own.by_schema %}CASE{% for stated, digests in own.by_schema.items() %}
    WHEN schema_digest IN ({{ digests }}) THEN {{ stated[part] }}{% endfor %} ELSE {{ own.default[part] }} END
{% else %}{{ own.default[part] }}{% endif %} AS {{ type | sql }})
{%- endmacro %}

{# A slot is a column of the row, or a key column as it was before an update. #}
{% set slots = [] %}
{% for column in columns %}
    {% set _ = slots.append((loop.index0 | sql, column)) %}
    {% set _ = slots.append((("old_" ~ loop.index0) | sql, column)) if column in declaration.key %}
{% endfor %}

WITH parsed AS (
    SELECT
        file, line, text,
{% if whole_type %}
        CAST(document AS {{ whole_type }}) AS event_0,
{% endif %}
{% for structure in structures if not whole_type %}
        {# A failed `try` is slow, so a file of some other format does not get that far. #}
        CASE WHEN contains(text, '{') THEN try(json_transform(readable, {{ structure }})) END AS event_{{ loop.index0 }},
{% endfor %}
{% if encodings.values() | selectattr("by_schema") | list %}
        md5(try(json_extract_string(text, '/schema/fields'))) AS schema_digest
{% else %}
        NULL AS schema_digest
{% endif %}
    FROM (
{% if keeps_digits %}
        {# Strings are matched only to be stepped over. A raw chr(1) is valid nowhere in JSON, so it is free to use. #}
        SELECT *, CASE WHEN regexp_matches(text, {{ has_respelt_number }}) AND json_valid(text) THEN replace(replace(replace(
            regexp_replace(
                text, {{ '("(?:[^"\\\\]|\\\\.)*"|-?[0-9]+[^-+.eE0-9])|(-?[0-9][-+.eE0-9]*)' }},
                '\1' || chr(1) || '\2' || chr(2), 'g'
            ),
            chr(1) || chr(2), ''), chr(1), {{ '"' ~ mark }}), chr(2), '"') ELSE text END AS readable
{% else %}
        SELECT *, text AS readable
{% endif %}
        FROM chunk
    )
),

members AS (
    SELECT
        *,
        {{ first_of([["op"]]) | sql }} AS stated_op,
{% for field in source_fields %}
        {{ first_of([["source", field]]) | sql }} AS source_{{ field | sql }},
{% endfor %}
        {{ first_of([["after"]]) | sql }} IS NOT NULL AS has_after
    FROM parsed
),

cells AS (
    SELECT
        * EXCLUDE ({% for structure in structures %}event_{{ loop.index0 }}, {% endfor %}source_connector),
        CASE
            WHEN stated_op = 'c' AND lower(source_snapshot) <> 'false' THEN 'r'
            WHEN stated_op IN ('c', 'u', 'd', 'r', 't') THEN stated_op
        END AS op,
        CASE
            WHEN source_connector IN ('postgresql', 'mysql', 'sqlserver') THEN source_connector
            WHEN source_connector = 'mariadb' THEN 'mysql'
            WHEN source_connector IS NOT NULL THEN NULL
            WHEN source_commit_lsn IS NOT NULL THEN 'sqlserver'
            WHEN source_file IS NOT NULL THEN 'mysql'
            WHEN source_lsn IS NOT NULL THEN 'postgresql'
        END AS connector,
        source_connector IS NOT NULL AS names_connector,
{% for column in columns %}
    {% if column in declaration.key %}
        CASE WHEN stated_op = 'u' THEN {{ cell("before", column) | sql }} END AS json_old_{{ loop.index0 }},
        CASE stated_op WHEN 'd' THEN {{ cell("before", column) | sql }} ELSE {{ cell("after", column) | sql }} END
    {% else %}
        {{ cell("after", column) | sql }}
    {% endif %}
        AS json_{{ loop.index0 }},
{% endfor %}
    FROM members
),

contents AS (
    SELECT
        *,
        CASE connector
            WHEN 'postgresql' THEN source_lsn IS NOT NULL
            WHEN 'mysql' THEN coalesce(source_file, '') <> ''
            WHEN 'sqlserver' THEN coalesce(source_commit_lsn, 'NULL') <> 'NULL'
        END AS has_position,
{% if has_member(envelopes[-1] + ["source", "commit_lsn"]) or has_member(["source", "commit_lsn"]) %}
        CASE WHEN connector = 'sqlserver' THEN
            {{ sqlserver_digits("source_commit_lsn", "source_change_lsn", "source_event_serial_no") | sql }}
        END AS digits,
{% else %}
        CAST(NULL AS VARCHAR) AS digits, {# That expression takes long to plan. #}
{% endif %}
{% for slot, column in slots %}
        unicode(json_{{ slot }}) AS first_character_{{ slot }},
    {% if column not in as_json %}
        json_{{ slot }} AS content_{{ slot }},
    {% else %}
        first_character_{{ slot }} <> unicode('"') AS is_bare_{{ slot }},
        CASE
            WHEN json_{{ slot }} IS NULL OR is_bare_{{ slot }} THEN json_{{ slot }}
            WHEN contains(json_{{ slot }}, '\') THEN json_extract_string(json_{{ slot }}, '$')
            ELSE replace(json_{{ slot }}, '"', '')
        END AS content_{{ slot }},
    {% endif %}
        CASE WHEN strlen(content_{{ slot }}) >= {{ placeholder | length }} AND content_{{ slot }} IN ({{ placeholders }})
            THEN TRUE ELSE FALSE
        END AS is_unavailable_{{ slot }},
{% endfor %}
    FROM cells
),

texts AS (
    SELECT
        *,
        CASE WHEN has_position THEN CASE connector
            WHEN 'postgresql' THEN {{ postgresql("source_lsn") | sql }}
            WHEN 'mysql' THEN {{ natural("split_part(source_file, '.', -1)") | sql }}
            ELSE CAST('0x' || digits[1:15] AS BIGINT)
        END END AS position_1,
        CASE WHEN has_position THEN CASE connector
            WHEN 'postgresql' THEN 0
            WHEN 'mysql' THEN {{ natural("source_pos") | sql }}
            ELSE CAST('0x' || digits[16:30] AS BIGINT)
        END END AS position_2,
        CASE WHEN has_position THEN CASE connector
            WHEN 'postgresql' THEN 0
            WHEN 'mysql' THEN {{ natural("coalesce(source_row, '0')") | sql }}
            ELSE CAST('0x' || digits[31:45] AS BIGINT)
        END END AS position_3,
        CASE WHEN connector = 'postgresql' AND op <> 'r' AND source_sequence IS NOT NULL
            THEN TRY_CAST(regexp_extract(source_sequence, '^\[\s*"?([0-9]+)', 1) AS BIGINT)
        END AS previous_commit,
        CASE WHEN FALSE{% for column in declaration.values %} OR is_unavailable_{{ columns.index(column) }}{% endfor %} THEN concat(''
{% for column in declaration.values %}
            , CASE WHEN is_unavailable_{{ columns.index(column) }} THEN {{ unavailable_mark(column) }} END
{% endfor %}
        ) END AS unavailable,
{% for slot, column in slots %}
    {% set content = ("content_" ~ slot) | sql %}
    {% set scale = encoding(column, "scale", "INTEGER") %}
        CASE
            WHEN is_unavailable_{{ slot }} THEN NULL
    {% if column.family == "decimal" %}
            {# A decimal whose scale varies carries its own. #}
            WHEN first_character_{{ slot }} = unicode('{') AND try(json_exists(json_{{ slot }}, '/value')) THEN coalesce(
                {{ from_base64("json_extract_string(json_" ~ slot ~ ", '/value')",
                               "TRY_CAST(json_extract_string(json_" ~ slot ~ ", '/scale') AS SMALLINT)") | sql }}, 'e')
    {% endif %}
    {% if encodings[column].may_be_base64 %}
            WHEN NOT is_bare_{{ slot }} AND {{ scale | sql }} IS NOT NULL THEN {{ from_base64(content, scale) | sql }}
    {% endif %}
            ELSE {{ content }}
        END AS text_{{ slot }},
{% endfor %}
    FROM contents
),

typed AS (
    SELECT
        *,
        CASE
            WHEN op IS NULL THEN CASE
                WHEN NOT json_valid(text) THEN 'json'
                WHEN stated_op = 'm' OR list_contains(json_type(text, ['$', '/payload']), 'NULL') THEN NULL
                ELSE 'envelope'
            END
            WHEN connector IS NULL AND (op <> 'r' OR names_connector) THEN 'connector'
            WHEN has_position AND (position_1 IS NULL OR position_2 IS NULL OR position_3 IS NULL) THEN 'position'
            WHEN op IN ('c', 'u', 'r') AND NOT has_after THEN 'after'
        END AS fault,
        CASE WHEN source_table IS NOT NULL THEN concat_ws('.', source_db, source_schema, source_table) END AS qualified_table,
        source_file AS log_name,
        CASE WHEN previous_commit > position_1 THEN previous_commit END AS committed_after,
        CASE
{% for kinds, pattern in [(["text", "json"], has_respelt_number), (["integer", "bigint", "decimal", "date", "timestamp"], has_long_number)] %}
            WHEN FALSE {# Whether a value starts like a number or a container, and may hold a fraction. #}
    {% for slot, column in slots if column.kind in kinds %}
        {% set json = ("json_" ~ slot) | sql %}
                OR ((first_character_{{ slot }} BETWEEN unicode('-') AND unicode('9') OR first_character_{{ slot }} IN (unicode('['), unicode('{')))
                    AND (contains({{ json }}, '.') OR contains({{ json }}, 'e')))
    {% endfor %}
                THEN regexp_matches(text, {{ pattern }})
{% endfor %}
        END AS may_be_rounded,
{% for slot, column in slots %}
    {% if column.kind in ("date", "timestamp") %}
        {% set unit = encoding(column, "unit", "VARCHAR") %}
        is_bare_{{ slot }} AND {{ unit | sql }} IS NULL AS lacks_unit_{{ slot }},
        CASE
            WHEN NOT is_bare_{{ slot }} THEN {{ typed("text_" ~ slot, column) | sql }}
            WHEN regexp_full_match(text_{{ slot }}, '-?[0-9]+')
                THEN {{ moment_from_count("TRY_CAST(text_" ~ slot ~ " AS BIGINT)", unit) | sql }}
        END AS value_{{ slot }},
    {% elif column.kind in ("text", "json") and encodings[column].may_be_base64 %}
        CASE
            WHEN NOT is_bare_{{ slot }} AND {{ encoding(column, "scale", "INTEGER") | sql }} IS NOT NULL
                THEN {{ without_exponent("text_" ~ slot) | sql }}
            ELSE {{ typed("text_" ~ slot, column) | sql }}
        END AS value_{{ slot }},
    {% else %}
        {{ typed("text_" ~ slot, column) | sql }} AS value_{{ slot }},
    {% endif %}
{% endfor %}
    FROM texts
)

{{ events(declaration, max_text_bytes, has_old_key=True) | sql }}
