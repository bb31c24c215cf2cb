"""Find metadata that predicts the label. Start at `shortcuts`."""
