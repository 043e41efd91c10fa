"""Drawing: the `ViewState`, what a frame is made of, and all the OpenGL for scenes."""
