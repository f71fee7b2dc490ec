"""The frozen reader of ledger formats 1 and 2, which store no pairing. Changing it would re-pair stored reports."""
