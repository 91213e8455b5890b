struct pipe { int out, in; };

static int read(u32 from, void *to, u32 size) { return call(CALL_READ, from, (u32)to, size, 0); }
static int close(u32 descriptor) { return call(CALL_CLOSE, descriptor, 0, 0, 0); }
static void await(struct pipe p) { u8 byte; EXPECT(read(p.out, &byte, 1) == 1, "A byte that was sent through a pipe did not arrive."); }
static void signal(struct pipe p) { write(p.in, "!", 1); }

static struct pipe pipe(void) {
    struct pipe p;
    EXPECT(call(CALL_PIPE, (u32)&p, 0, 0, 0) == 0, "pipe failed when it should have worked.");
    return p;
}

static void fill(struct pipe p, u32 size) { EXPECT(write(p.in, buffer, size) == size, "A pipe did not take what it has room for."); }

SCENARIO(descriptors, "exit 0", "A job that opens and closes pipes went wrong.") {
    int free[DESCRIPTOR_LIMIT], count = 0;
    for (int i = 0; i < DESCRIPTOR_LIMIT; i++) {
        int number = LOWEST_DESCRIPTOR ? i : DESCRIPTOR_LIMIT - 1 - i;
        if (number != CONSOLE) free[count++] = number;
    }
    EXPECT(call(CALL_PIPE, STACK_TOP - 4, 0, 0, 0) == -E_BAD_ADDRESS && call(CALL_PIPE, (u32)start, 0, 0, 0) == -E_BAD_ADDRESS, "A call took a pointer that it must refuse.");
    for (int i = 0; i + 1 < count; i += 2) {
        struct pipe p = pipe();
        EXPECT(p.out == free[i] && p.in == free[i + 1], "pipe gave the wrong descriptors.");
    }
    EXPECT(call(CALL_PIPE, (u32)buffer, 0, 0, 0) == -E_LIMIT, "The limit on descriptors was not kept.");
    EXPECT(read(free[1], buffer, 1) == -E_BAD_DESCRIPTOR && write(free[0], buffer, 1) == -E_BAD_DESCRIPTOR && read(CONSOLE, buffer, 1) == -E_BAD_DESCRIPTOR, "A call took a descriptor that it must refuse.");
    EXPECT(close(DESCRIPTOR_LIMIT) == -E_BAD_DESCRIPTOR && close(-1) == -E_BAD_DESCRIPTOR && close(free[2]) == 0 && close(free[2]) == -E_BAD_DESCRIPTOR, "close gave a wrong result.");
    struct pipe p = pipe();
    EXPECT(p.out == free[2] && p.in == free[count - 1], "pipe gave the wrong descriptors.");
    EXPECT(ending(CHILD(close(CONSOLE); quit(write(CONSOLE, "\n", 1) == -E_BAD_DESCRIPTOR))) == EXITED(1), "A closed descriptor still worked.");
}

SCENARIO(pipe_edges, "exit 0", "A job that fills and drains a pipe went wrong.") {
    struct pipe p = pipe();
    EXPECT(read(p.out, buffer, 0) == 0, "read gave a wrong result.");
    fill(p, PIPE_CAPACITY - 5);
    EXPECT(read(p.out, start, 1) == -E_BAD_ADDRESS && read(p.out, (void *)(STACK_TOP - 1), 2) == -E_BAD_ADDRESS, "A call took a pointer that it must refuse.");
    int child = CHILD(quit(write(p.in, buffer, ATOMIC_SIZE) == ATOMIC_SIZE));
    pause(40);
    EXPECT(read(p.out, buffer, PAGE) == PIPE_CAPACITY - 5, "A pipe held the wrong number of bytes.");
    EXPECT(ending(child) == EXITED(1), "A write to a pipe gave a wrong result.");
    fill(p, PIPE_CAPACITY - ATOMIC_SIZE - 5);
    child = CHILD(quit(write(p.in, buffer, ATOMIC_SIZE + 1) == (WHOLE_WRITES ? ATOMIC_SIZE + 1 : 5)));
    close(p.in);
    pause(40);
    EXPECT(read(p.out, buffer, PAGE) == PIPE_CAPACITY, "A pipe held the wrong number of bytes.");
    EXPECT(ending(child) == EXITED(1), "A write to a pipe gave a wrong result.");
    EXPECT(read(p.out, buffer, PAGE) == (WHOLE_WRITES ? ATOMIC_SIZE - 4 : 0) && read(p.out, buffer, 1) == 0, "A pipe did not end as specified.");
    for (u32 held = 0; held < 2; held++) {
        p = pipe();
        fill(p, PIPE_CAPACITY - 9 * held);
        child = CHILD(close(p.out); quit(write(p.in, buffer, 300) == (held ? 9 : -E_BROKEN_PIPE)));
        pause(40);
        close(p.out);
        close(p.in);
        EXPECT(ending(child) == (BROKEN_PIPE_KILLS && (WHOLE_WRITES || !held) ? STATUS(ENDED_PIPE, 0) : EXITED(1)), "A write to a pipe that lost its readers was mishandled.");
    }
}

SCENARIO(streams, "exit 0", "A chain of pipes went wrong.") {
    struct pipe first = pipe(), second = pipe();
    int size, total = 0;
    CHILD(for (u32 i = 0; i < 7000; i++) buffer[i] = pattern(nonce, i);
          for (; total < 7000; total += size) EXPECT((size = write(first.in, buffer + total, 7000 - total)) > 0, "A write to a pipe gave a wrong result."));
    close(first.in);
    CHILD(while ((size = read(first.out, buffer + PAGE - 20, 61)) > 0) write(second.in, buffer + PAGE - 20, size); asm("ud2"));
    close(second.in);
    while ((size = read(second.out, buffer, 333)) > 0)
        for (int i = 0; i < size; i++) EXPECT(buffer[i] == pattern(nonce, total++), "Bytes were changed on their way through a pipe.");
    EXPECT(total == 7000 && size == 0, "A pipe did not end as specified.");
}

SCENARIO(many_pipes, "exit 0", "A job with many pipes went wrong.") {
    struct pipe ready = pipe(), hold = pipe();
    for (u32 i = 1; i < PROCESS_LIMIT; i++)
        CHILD(close(hold.in); close(ready.out); for (u32 n = 4; n < DESCRIPTOR_LIMIT; n++) close(pipe().in); signal(ready); read(hold.out, buffer, 1));
    for (u32 i = 1; i < PROCESS_LIMIT; i++) await(ready);
    close(hold.in);
    for (u32 i = 1; i < PROCESS_LIMIT; i++) EXPECT(wait(0, buffer) > 0, "wait gave a wrong result.");
}

SCENARIO(deadlocks, "stuck 0", "A job in which nothing can go on was mishandled.") {
    struct pipe p = pipe();
    int child = CHILD(pause(20); passed(); await(p));
    CHILD();
    ending(child);
}
