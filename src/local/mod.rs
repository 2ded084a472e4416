//! What runs on the agent's machine.
