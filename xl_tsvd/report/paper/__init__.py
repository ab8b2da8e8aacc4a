"""The content of report.docx, as plain data: `assembly` turns a report and its sections into a `document`."""
