"""What a seat sees, and who answers for it: the inputs, the policies, and the driver that asks them."""
