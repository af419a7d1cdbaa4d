"""What can be known of a program before any rule runs: shapes, effects and liveness."""
