"""Per-pixel linked lists: gather each pixel's fragments in one draw, then sort and blend them.

After Yang, Hensley, Grün and Thibieroz, "Real-Time Concurrent Linked List Construction on the GPU" (2010). It needs
the storage buffers of OpenGL 4.3. The picture is done in tiles, so that the lists take a bounded amount of memory.
"""

from collections.abc import Iterator

import moderngl
import numpy as np

from viewer.rendering.gpu.device import Device
from viewer.rendering.gpu.programs import SurfaceShader, fullscreen
from viewer.rendering.per_pixel.footprints import CellGrid, Rectangle
from viewer.rendering.per_pixel.sample_pass import SamplePass, Slab

GATHER = SurfaceShader("per_pixel/list_gather.frag", reads_material=True, reads_lighting=True, version=430)
RESOLVE = fullscreen("per_pixel/list_resolve.frag", version=430)

#: OpenGL 4.3 promises storage buffers of 16 MB. A node takes 16 bytes in each of two, and a pixel's head takes 4.
NODE_BYTES = 16
CAPACITY = 2**24 // NODE_BYTES
MAX_TILE_PIXELS = 2**24 // 4
#: Drivers cut a shader short if it loops for too long, and sorting a longer list than this comes close to that.
MAX_LAYERS = 1000


def can_hold(slab: Slab) -> bool:
    return slab.layers <= MAX_LAYERS and _fits(slab.counts.total.max())


def sort_by_lists(sample: SamplePass, slab: Slab) -> Iterator[None]:
    """Blend a slab's fragments on to the canvas. It yields between tiles."""
    device, canvas = sample.device, sample.canvas
    for number, cells in enumerate(_tiles(slab, canvas.grid, canvas.region)):
        if number:
            yield
        pixels = canvas.grid.in_pixels(cells)
        _bind_empty_lists(device, pixels)

        canvas.use(canvas.occluder_target, cells)
        selection = sample.footprints.touching(slab.selection, cells)
        sample.draw_slab(selection, slab.near, GATHER, u_tile=pixels, u_capacity=CAPACITY)
        device.context.memory_barrier()

        canvas.use(canvas.light_target, cells)
        device.context.enable_only(moderngl.BLEND)
        device.fill_viewport(RESOLVE, {"LIST_LENGTH_BITS": MAX_LAYERS.bit_length() + 1}, u_tile=pixels)
        device.context.memory_barrier()


def _fits(fragments: float) -> bool:
    """Two shaders can disagree about a fragment on the edge of being counted, so some room is left."""
    return fragments < 0.99 * CAPACITY


def _tiles(slab: Slab, grid: CellGrid, cells: Rectangle) -> Iterator[Rectangle]:
    """Halve a rectangle of cells until the fragments of each part fit the buffers."""
    fragments = float(slab.counts.total[cells.slices].sum())
    if not fragments:
        return
    if _fits(fragments) and cells.width * cells.height * grid.cell_size**2 <= MAX_TILE_PIXELS:
        yield cells
    elif cells.width > cells.height:
        half = cells.width // 2
        yield from _tiles(slab, grid, cells._replace(width=half))
        yield from _tiles(slab, grid, cells._replace(left=cells.left + half, width=cells.width - half))
    else:
        half = cells.height // 2
        yield from _tiles(slab, grid, cells._replace(height=half))
        yield from _tiles(slab, grid, cells._replace(bottom=cells.bottom + half, height=cells.height - half))


def _bind_empty_lists(device: Device, tile: Rectangle) -> None:
    """The buffers of fragment_list.glsl. Resolving a tile leaves its heads empty again."""
    context = device.context

    def allocate() -> list[moderngl.Buffer]:
        return [context.buffer(reserve=size, dynamic=True) for size in (4, 4, *[CAPACITY * NODE_BYTES] * 2)]

    buffers = device.cached_resource(device, "fragment lists", allocate)
    allocator, heads, _, _ = buffers
    allocator.write(np.zeros(1, np.uint32))
    if heads.size <= 4 * tile.width * tile.height:
        heads.orphan(min(8 * tile.width * tile.height, 4 * MAX_TILE_PIXELS))
        heads.clear()
    for binding, buffer in enumerate(buffers):
        buffer.bind_to_storage_buffer(binding)
