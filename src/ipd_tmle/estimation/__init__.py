"""The one path for every question: its population, the two fits, the weights and the targeted arms."""
