"""All that knows Label Studio's ways: its installation, its API, its storages and the formats of its exports."""
