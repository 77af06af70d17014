"""The engine: tiles, the driver, the store, clusters and the dashboard. It knows no task."""
