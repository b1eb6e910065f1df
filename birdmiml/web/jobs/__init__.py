"""Long tasks, which run in a process that outlives the server."""
