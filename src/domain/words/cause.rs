//! Finds the line of a failed command's output that says why it failed.
