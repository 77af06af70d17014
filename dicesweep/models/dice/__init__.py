"""The dice task: four dice, one of them loaded."""
