"""The policy network without torch: its inputs, its compiled forward pass, and its file."""
