"""What cl keeps on disk: records, locks, the ledger, the journal and the trash."""
