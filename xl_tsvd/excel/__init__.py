"""The Excel host: ribbon actions, access to the open workbook, and the add-in."""
