"""The table, the record and its verification."""
