"""One self-contained HTML page for a saved run, training or experiment."""
