"""The figures. Each is about as wide as a phone, and the pages set them side by side where there is room."""
