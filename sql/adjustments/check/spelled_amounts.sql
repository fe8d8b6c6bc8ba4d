{# Reads each distinct amount that is not plain, both with a decimal point and with a decimal comma.
   Each step is a query of its own, as DuckDB works a reused alias out again wherever it appears. #}
{% macro reads_with(decimal, thousands) -%}
{% set form = "(\\d*|[1-9]\\d{0,2}((T\\d{3})+|( \\d{3})+|('\\d{3})+)|[1-9]\\d?(T\\d\\d)+T\\d{3})(D\\d*)?" %}
regexp_full_match(digits, {{ form.replace("T", "[" ~ thousands ~ "]").replace("D", "[" ~ decimal ~ "]") }})
{%- endmacro %}
CREATE TABLE spelled_amounts AS
WITH in_ascii AS (
    SELECT
        *,
        regexp_replace(
            CASE WHEN strlen(amount) = length(amount) THEN amount
                ELSE translate(amount, '−–－’．，０１２３４５６７８９', '---''.,0123456789')
            END,
            '[\s\p{Zs}]+', ' ', 'g'
        ) AS typed
    FROM (SELECT DISTINCT amount, amount_is_number FROM cells WHERE NOT regexp_full_match(amount, {{ plain_amount }}))
),
{# `2.5E-03` spells all its digits. `1.23457E+11` is what a spreadsheet leaves of a number, and is refused. #}
without_exponent AS (
    SELECT
        *,
        CASE
            WHEN NOT regexp_full_match(typed, '[+-]?\d(\.\d{1,20})?[eE][+-]?\d{1,2}') THEN typed
            WHEN CAST(regexp_extract(typed, '[+-]?\d+$') AS INTEGER) > length(regexp_extract(typed, '\.(\d+)', 1)) THEN typed
            ELSE coalesce(CAST(TRY_CAST(typed AS DECIMAL(38, 20)) AS VARCHAR), typed)
        END AS text
    FROM in_ascii
),
{# A symbol between digits leaves its stand-in there, and so no number. #}
with_symbol AS (
    SELECT
        *,
        nullif(regexp_extract(text, {{ symbol_pattern }}), '') AS symbol,
        regexp_replace(text, {{ symbol_pattern }}, '¤') AS marked
    FROM without_exponent
),
with_digits AS (
    SELECT *, regexp_extract(marked, '[.,]?\d(?:[\d.,'' ]*[\d.,])?') AS digits FROM with_symbol
),
with_frame AS (
    SELECT *, replace(replace(replace(marked, digits, '0'), ' ', ''), '¤', '') AS frame FROM with_digits
),
readings AS MATERIALIZED (
    SELECT
        amount,
        amount_is_number,
        symbol,
        digits,
        frame IN ('-0', '0-', '(0)') AS is_negative,
        (is_negative OR frame IN ('0', '+0')) AND {{ reads_with(".", ",") | sql }} AS with_point,
        (is_negative OR frame IN ('0', '+0')) AND NOT amount_is_number AND {{ reads_with(",", ".") | sql }} AS with_comma
    FROM with_frame
),
evidence AS (
    SELECT
        EXISTS (FROM readings WHERE with_point AND NOT with_comma AND NOT amount_is_number)
            OR EXISTS (
                FROM cells
                WHERE NOT amount_is_number AND contains(amount, '.') AND regexp_full_match(amount, {{ plain_amount }})
                LIMIT 1
            ) AS for_point,
        EXISTS (FROM readings WHERE with_comma AND NOT with_point) AS for_comma
),
settled AS (
    SELECT
        *,
        CASE
            WHEN NOT with_comma THEN CASE WHEN with_point THEN '.' END
            WHEN NOT with_point THEN ','
            WHEN NOT (contains(digits, '.') OR contains(digits, ',')) THEN '.'
            {# The rows of a report or a result are cut off from the file that could settle them, and the rest respelt. #}
            WHEN {{ is_cut_off }} THEN NULL
            WHEN for_point <> for_comma THEN CASE WHEN for_point THEN '.' ELSE ',' END
            WHEN NOT for_point AND contains(digits, '.') AND NOT {{ has_semicolons }} THEN '.'
        END AS mark
    FROM readings, evidence
),
as_number AS (
    SELECT
        *,
        CASE WHEN is_negative THEN '-0' ELSE '0' END || replace(replace(
            CASE mark WHEN '.' THEN replace(digits, ',', '') WHEN ',' THEN replace(replace(digits, '.', ''), ',', '.') END,
        ' ', ''), '''', '') AS number
    FROM settled
),
valued AS (
    SELECT
        *,
        CASE
            WHEN strlen(number) <= 9 THEN CAST(CAST(number AS DECIMAL(18, 9)) AS DECIMAL(21, 9))
            {# The tenth place alone decides the rounding to nine. #}
            ELSE TRY_CAST(regexp_extract(number, '^-?\d+(?:\.\d{1,10})?') AS DECIMAL(21, 9))
        END AS value
    FROM as_number
)

SELECT
    amount,
    amount_is_number,
    symbol,
    mark IS NULL AND with_point AND with_comma AS is_ambiguous,
    value,
    regexp_replace(CAST(value AS VARCHAR), '\.?0*$', '') AS canonical
FROM valued
