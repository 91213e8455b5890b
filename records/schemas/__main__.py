"""Rewrites the schema files."""

from milepost.records.schemas import schema_files

for path, text in schema_files().items():
    path.write_text(text)
