"""Make each episode depend on its seed and number alone, whatever the habits of the model's author."""
