"""What the analyses return: tables made from `Estimates`, and the `Document` that shows them."""
