"""Binary space partitioning (BSP): planes that cut polygons, so that an exact order exists from every viewpoint.

Each inner node holds a plane and the polygons that lie in it. Its two children hold what is behind the plane and what
is in front. A leaf holds a convex set of polygons. The files, in reading order:

The tree and its order
    reference        the painter's walk as the textbook gives it. Start here.
    tree             `Bsp`, the finished tree, and its saved form
    painter_order    the same order as `reference`, tuned to be found every frame

Building
    build            the entry point, which shares the work among the cores
    top_down         the builder's loop: choose a plane, partition the polygons, emit the node
    fragments        the polygons that it works on, and their tolerances
    classify         which side of a plane a polygon is on
    partition        sorting a node's polygons to the two sides, and cutting those that cross
    select_plane     the cost of a plane, and the search for a cheap one
    candidates       the planes that the search tries
    sample           counting sides for eight planes at once, and the test for a convex set
    budget           refusing a tree that would grow too large

Drawing
    t_junctions      finding where cuts end on other polygons' edges
    triangulate      turning the polygons into triangles without cracks

Other uses
    culling          the front-to-back walk that skips hidden subtrees
    coverage_buffer  its record of which pixels are hidden
    collision        a ball that slides along the polygons
    kinetic          moving objects in a fixed tree
    variants         lazy building, and quantised planes
    replay           one node's choice of plane, made again for the debugger
    comparison       the ways of choosing planes, tried side by side
"""
