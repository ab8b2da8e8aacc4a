"""Result tables and charts as plain data, independent of the output format."""
