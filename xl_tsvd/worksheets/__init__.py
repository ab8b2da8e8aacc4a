"""Sheet layout and ownership, shared by both writers. docs/results-in-your-workbook.md has the rules."""
