/* The check draws the steps and keeps their right results to itself. */
static const struct step { u32 call; const char *name; u32 offset, size; const char *other; } steps[] = {STEPS};

static int fetch(const char *name, u32 offset, void *to, u32 size) { return call(CALL_FETCH, (u32)name, offset, (u32)to, size); }

static void take_steps(u32 from, u32 to) {
    u8 *data = (u8 *)HEAP_START + PAGE - 100;
    for (const struct step *it = steps + from; it < steps + to; it++) {
        grow(32 * PAGE);
        if (it->call != CALL_FETCH) for (u32 i = 0; i < it->size; i++) data[i] = pattern(KEY + (it - steps), i);
        int result = call(it->call, (u32)it->name, it->other ? (u32)it->other : it->offset, (u32)data, it->size);
        u32 digest = result;
        if (it->call == CALL_FETCH && result >= 0) for (int i = 0; i < result + 4; i++) digest = digest * 33 + data[i];
        say("step", digest);
        grow(-32 * PAGE);
    }
}

SCENARIO(names, "exit 0", "A job that passes bad file names went wrong.") {
    char *edge = (char *)HEAP_START + PAGE;
    grow(PAGE);
    EXPECT(fetch((char *)KERNEL, 0, buffer, 1) == -E_BAD_ADDRESS && fetch(steps[0].name, 0, start, 1) == -E_BAD_ADDRESS, "A call took a pointer that it must refuse.");
    edge[-2] = '?';
    EXPECT(fetch(edge - 2, 0, buffer, 1) == -E_NO_FILE, "A call refused a range that it must take.");
    edge[-1] = '?';
    EXPECT(fetch(edge - 2, 0, buffer, 1) == -E_BAD_ADDRESS, "A call took a pointer that it must refuse.");
    EXPECT(fetch("", 0, buffer, 1) == -E_INVALID && fetch("a-name-that-is-far-too-long", 0, buffer, 1) == -E_INVALID, "A call took a name that it must refuse.");
}
