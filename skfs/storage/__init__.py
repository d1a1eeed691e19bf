"""How skfs's objects are stored, and how those of earlier formats are opened."""
