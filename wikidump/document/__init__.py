"""The page model: what a parsed page displays and refers to. Start with `model`."""
