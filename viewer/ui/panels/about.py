"""What each panel is for. It is the tooltip of the panel's tab."""

ABOUT_PANELS = {
    "Scene": "The file's nodes. Click one to select it.",
    "Rendering": "The camera, the lighting and what is drawn.",
    "Transparency": "How transparent surfaces are put in order, and where the usual way goes wrong.",
    "Painter": "Watch the polygons being drawn from far to near.",
    "Statistics": "What a frame costs.",
    "Animation": "Play the file's animations.",
    "Nodes": "The tree as a list that unfolds.",
    "Metrics": "The tree's size and quality in figures.",
    "Faults": "What is wrong with the tree, if anything.",
    "Objects": "The scene's objects, ranked by the work that they give rays.",
    "Trees": "Which tree is built, and how it is drawn.",
    "Heatmap": "Colour each pixel by the work that its ray does.",
    "Ray": "Follow one ray through the tree, step by step.",
    "Compare": "A second tree beside the first.",
    "Icicle": "The whole tree at a glance: a row for each level, and a bar for each node.",
    "Diagram": "The nodes round the selected one, with their links.",
    "Build": "Watch the tree being built, split by split.",
    "Meshes": "How meshes are stored, ordered and drawn.",
    "Tour": "A sequence of views, for a talk or a video.",
    "Show": "The few switches that a speaker needs.",
}
