SELECT 1 FROM {{ tables.curated }} LIMIT 1
