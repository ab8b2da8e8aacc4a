"""The text of the Help button. It fits one message box and works offline."""

from xl_tsvd.i18n import DisplayText, Message

HELP_LINES: list[DisplayText] = [
    Message("1. Select a cell in your table (samples in rows, measurements in columns), or click Sample data."),
    Message(
        "2. Click Run, or choose from Methods. Results and charts appear on new sheets; Summary has text for a paper."
    ),
    Message("3. Click Parameters, change a value such as n_components, and click Run again."),
    "",
    Message("Choose and preview shows the table, options and results in your browser."),
    Message("Compare methods helps if you are unsure which to use."),
    Message("Project new rows scores the selected rows on the last run's axes."),
    Message("Recommend needs a table of users' ratings of items."),
    Message("Word report saves text, tables and figures for a paper."),
    Message("Export saves results, charts and a script to a folder."),
    "",
    Message("In Excel for Windows there are formulas too: =TSVD_EMBED(A1:E151, 2). Type =TSVD_ to see them all."),
    "",
    Message(
        "Your data and the result sheets that you edited are never overwritten. If something fails, click Self-test."
    ),
]
