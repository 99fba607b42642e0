"""The default models, which have an effect for each study and allow curves and products."""
