{# The names in each file's events. Names that one object spells alike but for case come together in one list. #}
{% set images = ["/after", "/before", "/payload/after", "/payload/before", "$", "/payload", "/source", "/payload/source"] %}
WITH shapes AS (
    SELECT file, min(line) AS line
    FROM chunk
    WHERE contains(text, '{')
    GROUP BY file, hash(try(json_keys(text, [{{ images }}])))
),

images AS (
    SELECT file, line, unnest([{{ images }}]) AS image, unnest(try(json_keys(text, [{{ images }}]))) AS names
    FROM chunk SEMI JOIN shapes USING (file, line)
),

alike AS (
    SELECT file, line, image, list_sort(list(name)) AS names
    FROM (SELECT file, line, image, unnest(names) AS name FROM images)
    GROUP BY file, line, image, lower(name)
)

SELECT file, image, names, min(line) FROM alike GROUP BY ALL ORDER BY ALL
