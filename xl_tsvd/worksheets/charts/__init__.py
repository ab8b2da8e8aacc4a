"""Native Excel charts and the Charts sheet. docs/charts.md has the rules."""
