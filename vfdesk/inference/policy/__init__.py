"""Fields from OCT, and policies that choose at each point between OCT and an image of the disc."""
