SCENARIO(scribbles, "exit 0", "A program could not use all of its memory.") {
    for (u32 i = 0; i < sizeof buffer; i++) buffer[i] = 0xa5;
    for (u32 at = STACK_TOP - STACK_SIZE; at < STACK_TOP - 2048; at += 4) *(u32 *)at = nonce | 1;
    for (char *at = image_end; (u32)at % PAGE; at++) *at = 0x5a;
}

SCENARIO(looks_for_leftovers, "exit 0", "A program could not read all of its memory.") {
    EXPECT(is_zero(buffer, sizeof buffer) && is_zero(image_end, -(u32)image_end % PAGE), "A program saw data that was not its own.");
    EXPECT(is_zero((void *)(STACK_TOP - STACK_SIZE), STACK_SIZE - 2048), "A program saw data that was not its own.");
}

SCENARIO(bad_pointers, "exit 0", "The kernel did not survive a call with a bad pointer.") {
    char *edge = (char *)(((u32)image_end + PAGE - 1) & -PAGE), *last = edge - 32;
    const char *line = WRITES_CUT_SHORT ? "" : TAG " leaked\n";
    for (u32 at = KERNEL; at < 0xffc00000; at += 0x400000)
        EXPECT(write(CONSOLE, (void *)at, 1) == -E_BAD_ADDRESS, "A call took a pointer that it must refuse.");
    u32 outside[] = {0, IMAGE_START - 1, STACK_TOP, STACK_TOP - STACK_SIZE - 1, (u32)edge, -1, -PAGE};
    for (u32 i = 0; i < 7; i++)
        EXPECT(write(CONSOLE, (void *)outside[i], 2) == -E_BAD_ADDRESS, "A call took a pointer that it must refuse.");
    for (u32 i = 0; i < 32; i++) last[i] = *line ? *line++ : '\n';
    u32 sizes[] = {33, -1, -(u32)last, 8 - (u32)last, 0x80000000, STACK_TOP - (u32)last};
    for (u32 i = 0; i < 6; i++)
        EXPECT(write(CONSOLE, last, sizes[i]) == (WRITES_CUT_SHORT ? 32 : -E_BAD_ADDRESS), "A range that is only partly the caller's was mishandled.");
    EXPECT(write(CONSOLE, edge - 1, 1) == 1 && write(CONSOLE, 0, 0) == 0, "A call refused a range that it must take.");
}
