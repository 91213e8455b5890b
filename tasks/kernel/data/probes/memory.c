#define STARVED STATUS(ENDED_MEMORY, 0)
#define TABLE 0x400000u
#define WORD(page) (*(volatile u32 *)(HEAP_START + (page) * PAGE))

static int grow(int change) { return call(CALL_GROW, change, 0, 0, 0); }
static void grow_all(void) { EXPECT(grow(HEAP_LIMIT) == (int)HEAP_START, "grow gave a wrong result."); }
static void touch(u32 pages, u32 step) { for (u32 i = 0; i < pages; i++) WORD(i * step) = nonce + i; }

/* Fills a page with noise, which no kernel can store in less. */
static void make_thick(volatile u32 *page, u32 seed) {
    u32 count = 1024;
    asm volatile("1: imul $0x2c9277b5, %0; inc %0; stosl; loop 1b" : "+a"(seed), "+D"(page), "+c"(count) : : "memory");
}

/* Writes to every page that this process will need, so that another can use up all memory without harming it. */
static void own_pages(void) {
    for (u32 at = STACK_TOP - 2 * PAGE; at < STACK_TOP; at += PAGE) asm volatile("orl $0, (%0)" : : "r"(at) : "memory");
    for (u32 at = (u32)&initialised & -PAGE; at < (u32)image_end; at += PAGE) asm volatile("orl $0, (%0)" : : "r"(at) : "memory");
}

/* About how many pages a new child can write to. */
static u32 capacity(void) {
    struct pipe go = pipe(), count = pipe();
    int size, pages = 0, child = CHILD(await(go); grow(HEAP_LIMIT + HEAP_START - grow(0)); for (u32 i = 0;; i++) { make_thick(&WORD(0x10000 + i), i); if (i % 4 == 3) signal(count); });
    own_pages();
    close(count.in);
    signal(go);
    while ((size = read(count.out, buffer, 512)) > 0) pages += 4 * size;
    EXPECT(ending(child) == STARVED, "A process that used up all memory did not end as specified.");
    close(count.out), close(go.in), close(go.out);
    return pages;
}

SCENARIO(heaps, "exit 0", "A job that uses its heap went wrong.") {
    struct pipe p = pipe();
    EXPECT(grow(0) == (int)HEAP_START && grow(-PAGE) == -E_INVALID && grow(100) == -E_INVALID && grow(HEAP_LIMIT + PAGE) == -E_INVALID && grow(0x80000000) == -E_INVALID, "grow gave a wrong result.");
    grow_all();
    EXPECT(write(p.in, (void *)&WORD(9000) - 8, 16) == 16 && read(p.out, (void *)&WORD(7000) - 3, 16) == 16 && !WORD(7000), "A call could not use heap that had not been touched.");
    signal(p);
    EXPECT(read(p.out, (void *)&WORD(20000), 64 * 1024 * 1024) == 1 && WORD(20000) == '!', "A call could not use heap that had not been touched.");
    for (u32 i = 0; i < 2200; i++) EXPECT(!WORD(i), "Memory that should start as zero did not.");
    signal(p);
    EXPECT(read(p.out, (void *)&WORD(3), 1) == 1 && WORD(3) == '!' && !WORD(4) && !WORD(30000), "A call's write to memory showed in the wrong place.");
    touch(4, 1);
    EXPECT(grow(2 * PAGE - HEAP_LIMIT) == (int)(HEAP_START + HEAP_LIMIT) && write(p.in, (void *)&WORD(2), 1) == -E_BAD_ADDRESS, "Heap that was given back could still be used.");
    EXPECT(ending(CHILD(WORD(1) = 1; grow(-PAGE); WORD(1))) == STATUS(ENDED_FAULT, 14), "Heap that was given back could still be used.");
    grow(2 * PAGE);
    EXPECT(WORD(1) == nonce + 1 && !WORD(2) && !WORD(3), "The heap held the wrong data after it shrank and grew.");
}

SCENARIO(shares_pages, "exit 0", "A job whose processes share memory went wrong.") {
    struct pipe go = pipe(), data = pipe();
    grow_all();
    touch(700, 1);
    for (u32 n = 0; n < 12; n++)
        CHILD(await(go); WORD(n) = 0; read(data.out, (void *)&WORD(100), 4);
              EXPECT(ending(CHILD(WORD(200) = 0; quit(WORD(n)))) == EXITED(0), "A child did not start with its parent's memory.");
              for (u32 i = 12; i < 700; i += 4) EXPECT(WORD(i) == (i == 100 ? 0x2e2e2e2e : nonce + i), "A process saw another's change to memory."));
    WORD(300) = 0;
    call(CALL_PIPE, (u32)&WORD(400), 0, 0, 0);
    for (u32 n = 0; n < 12; n++) {
        write(data.in, "....", 4);
        signal(go);
        EXPECT(wait(0, (void *)&WORD(500 + 4 * n)) > 0 && WORD(500 + 4 * n) == EXITED(0), "A child's id or status was wrong.");
    }
    for (u32 i = 0; i < 300; i++) EXPECT(WORD(i) == nonce + i, "A process saw another's change to memory.");
}

SCENARIO(litters, "stuck 0", "A job that ends while it holds much memory went wrong.") {
    struct pipe p = pipe();
    grow_all();
    for (u32 n = 0; n < 3; n++) CHILD(touch(100, 1024); await(p));
    passed();
    await(p);
}

static void churn(u32 rounds) {
    while (rounds--) {
        struct pipe p = pipe(), ready = pipe();
        int child = CHILD(grow_all(); touch(2, 1024); fill(pipe(), 9); CHILD(WORD(0) = 1; asm("ud2")); CHILD(touch(1, 1); signal(ready); close(p.in); read(p.out, buffer, 1)); await(p));
        await(ready);
        stop(child);
        close(p.in), close(p.out), close(ready.in), close(ready.out);
        while (wait(0, buffer) > 0) {}
    }
}

SCENARIO(gets_memory_back, "exit 0", "A job that uses up all memory went wrong.") {
    churn(1);
    u32 pages = capacity();
    EXPECT(pages >= 1024, "A job could not use as much memory as it is promised.");
    churn(28);
    struct pipe go = pipe();
    int child = CHILD(await(go); grow_all(); touch(100, 1024);
                      for (u32 i = 0; i < pages - 260; i++) make_thick(&WORD(0x1a000 + i), i);
                      for (u32 i = 0; i < 3; i++) {
                          int pid = call(CALL_FORK, 0, 0, 0, 0);
                          if (!pid) quit(0);
                          EXPECT(pid > 0 || pid == -E_NO_MEMORY, "fork gave a wrong result when memory was short.");
                          wait(0, buffer);
                      });
    own_pages();
    signal(go);
    u32 status = ending(child);
    EXPECT(status == EXITED(0) || status == STARVED, "A process that used up all memory did not end as specified.");
    close(go.in), close(go.out);
    grow_all();
    touch(64, 1024);
    grow(-HEAP_LIMIT);
    EXPECT(capacity() + 20 >= pages, "Memory was lost over time.");
}

#define LONG_LINE (16 * PAGE)

/* A line of spaces. If a bare tag is written into the middle of it, the bench takes that for a report. */
static u8 *long_line(void) {
    u8 *line = (u8 *)grow(LONG_LINE), *at = line;
    u32 count = LONG_LINE;
    asm volatile("rep stosb" : "+D"(at), "+c"(count) : "a"(' ') : "memory");
    line[0] = line[LONG_LINE - 1] = '\n';
    return line;
}

SCENARIO(writes_at_length, "exit 0", "A job with long writes to the console went wrong.") {
    u8 *line = long_line();
    int writer = CHILD(spin(25 * MS); quit(write(CONSOLE, line, LONG_LINE) == LONG_LINE));
    for (u32 began = now(), last = began, time; last - began < 120 * MS; last = time, busy())
        EXPECT((time = now()) - last < 50 * MS, "A process that could run was kept waiting too long by a write to the console.");
    write(CONSOLE, TAG, sizeof TAG - 1);
    EXPECT(ending(writer) == EXITED(1), "A long write to the console gave a wrong result.");
    writer = CHILD(write(CONSOLE, line, LONG_LINE); for (;;) busy());
    pause(2);
    stop(writer);
    write(CONSOLE, "\n", 1);
}
