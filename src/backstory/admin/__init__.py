"""Looking after an installation: setup, status, doctor, backups and background upkeep."""
