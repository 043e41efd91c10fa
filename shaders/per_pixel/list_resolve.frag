// Sorts a pixel's list from far to near, and blends it over the canvas.

#include "include/blend.glsl"
#include "per_pixel/fragment_list.glsl"

// Faces in one plane are blended in file order.
bool goes_first(Node a, Node b) {
    bool level = abs(a.depth - b.depth) <= min(a.tolerance, b.tolerance);
    return level ? a.primitive < b.primitive : a.depth < b.depth;
}

// Merges two sorted lists into one, and returns its head. Neither may be empty.
uint merge(uint left, uint right) {
    uint head = END;
    uint tail = END;
    while (left != END && right != END) {
        Node a = nodes[left];
        Node b = nodes[right];
        bool from_left = goes_first(a, b);
        uint taken = from_left ? left : right;
        left = from_left ? a.next : left;
        right = from_left ? right : b.next;
        if (tail == END) head = taken;
        else nodes[tail].next = taken;
        tail = taken;
    }
    nodes[tail].next = left != END ? left : right;
    return head;
}

// A bottom-up merge sort. It counts in binary: runs[k] is a sorted run of 2^k nodes if bit k of the count is set.
uint sorted(uint unsorted) {
    uint runs[LIST_LENGTH_BITS];
    int count = 0;
    while (unsorted != END) {
        uint run = unsorted;
        unsorted = nodes[run].next;
        nodes[run].next = END;
        int bit = 0;
        for (; (count >> bit & 1) == 1; bit++) run = merge(runs[bit], run);
        runs[bit] = run;
        count++;
    }
    uint whole = runs[findLSB(count)];
    for (count &= count - 1; count != 0; count &= count - 1) whole = merge(runs[findLSB(count)], whole);
    return whole;
}

void main() {
    uint head = heads[pixel_in_tile()];
    if (head == END) discard;
    heads[pixel_in_tile()] = END;  // ready for the next tile

    Blend total = Blend(vec4(0.0), vec4(1.0));
    for (uint node = sorted(head); node != END; node = nodes[node].next) {
        Blend nearer = unpack_blend(blends[node]);
        total.added = nearer.added + total.added * nearer.transmittance;
        total.transmittance *= nearer.transmittance;
    }
    emit(total);
}
