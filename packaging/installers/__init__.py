"""What `build_installers.py` and PyInstaller's spec are made of."""
