"""Qt parts that the window's views share."""

import os

# Or pyqtgraph may load another binding of Qt that is installed.
os.environ["PYQTGRAPH_QT_LIB"] = "PySide6"
