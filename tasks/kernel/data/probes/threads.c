#define THREAD_STACK 768

static volatile u32 lock, total, target, wanted;
static volatile int result;
static struct pipe channel;

/* Stacks lie at the bottom of the first thread's, so that using them is no visit to the heap. */
static int spawn(u32 slot, void (*body)(u32)) {
    u32 *stack = (u32 *)(STACK_TOP - STACK_SIZE + (slot + 1) * THREAD_STACK) - 2;
    stack[1] = slot;
    int pid = call(CALL_SPAWN, (u32)body, (u32)stack, 0, 0);
    EXPECT(pid > 0, "spawn failed when it should have worked.");
    return pid;
}

static int outcome(int pid) { EXPECT(ending(pid) == EXITED(0), "A thread did not end as it should."); return result; }
static int waiting(void (*body)(u32)) { return settled(spawn(0, body)); }
static void reads(u32 slot) { result = read(channel.out, (void *)target, wanted); quit(0); }
static void writes(u32 slot) { result = write(channel.in, (void *)target, wanted); quit(0); }
static void dozes(u32 slot) { result = sleep(target, 0); quit(0); }
static void waits(u32 slot) { int child = CHILD(await(channel)); result = wait(child, (void *)target); ending(child); quit(0); }
static void outlives(u32 slot) { await(channel); grow(PAGE); channel = pipe(); WORD(0) = nonce; quit(0); }

static void counts(u32 slot) {
    for (u32 i = 0; i < 12; i++) {
        while (__sync_lock_test_and_set(&lock, 1)) sleep((u32)&lock, 1);
        u32 seen = total;
        if (i % 4 == slot) ending(CHILD(total = 0; EXPECT(!wake((u32)&lock, 9), "wake woke the wrong processes.")));
        spin(MS);
        total = seen + 1;
        lock = 0;
        wake((u32)&lock, 1);
    }
    quit(0);
}

SCENARIO(runs_threads, "exit 0", "A job with threads went wrong.") {
    for (u32 slot = 0; slot < 4; slot++) spawn(slot, counts);
    for (u32 slot = 0; slot < 4; slot++) EXPECT(wait(0, buffer) > 0 && peek((u32)buffer) == EXITED(0), "A thread did not end as it should.");
    EXPECT(total == 48, "Threads did not see each other's writes.");
    EXPECT(ending(spawn(0, (void *)KERNEL)) == STATUS(ENDED_FAULT, 14), "A thread did not end as it should.");
    signal(channel = pipe());
    outcome(spawn(0, outlives));
    signal(channel), await(channel);
    EXPECT(grow(0) == (int)AT(1) && WORD(0) == nonce, "Threads did not have one heap.");
    target = AT(0) + 4;
    int thread = waiting(dozes);
    share(0, 1);
    EXPECT(ending(CHILD(quit(wake(target, 1)))) == EXITED(1) && !outcome(thread), "wake woke the wrong processes.");
    thread = waiting(dozes);
    int other = sleeper(target);
    unshare(0, 1);
    EXPECT(wake(target, 9) == 1 && !outcome(thread), "wake woke the wrong processes.");
    stop(other);
    struct pipe done = pipe();
    other = CHILD(waiting(outlives));
    close(done.in);
    ending(other);
    signal(channel);
    EXPECT(!read(done.out, buffer, 1), "Threads' descriptors were not closed when the last one ended.");
    if (ORPHANS_ADOPTED) EXPECT(wait(0, buffer) > 0 && peek((u32)buffer) == EXITED(0), "A thread did not outlive its parent as specified.");
}

SCENARIO(closes_under_calls, "exit 0", "A job that closes a descriptor while a thread uses it went wrong.") {
    target = (u32)buffer, wanted = 8;
    channel = pipe();
    int thread = waiting(reads);
    close(channel.out);
    struct pipe again = pipe();
    signal(again);
    int child = settled(CHILD(await(again); await(again); quit(write(channel.in, "x", 1) == -E_BROKEN_PIPE)));
    EXPECT(write(channel.in, "abc", 3) == 3 && outcome(thread) == 3, "A waiting call did not keep to its pipe.");
    signal(again);
    EXPECT(ending(child) == (BROKEN_PIPE_KILLS ? STATUS(ENDED_PIPE, 0) : EXITED(1)), "A pipe stayed open after the call that held it.");
    close(channel.in);
    handle(0);
    for (u32 way = 0; way < 3; way++) {
        fill(channel = pipe(), PIPE_CAPACITY);
        thread = waiting(writes);
        close(channel.in);
        if (way == 1) stop(thread);
        if (way == 2) notify(thread, 1), EXPECT(outcome(thread) == (CALLS_RESTART ? -E_BAD_DESCRIPTOR : -E_INTERRUPTED), "A blocked call was not interrupted as specified.");
        EXPECT(read(channel.out, buffer, PIPE_CAPACITY) == PIPE_CAPACITY && read(channel.out, buffer, 99) == (way ? 0 : 8), "A waiting call did not hold its pipe open as specified.");
        if (!way) outcome(thread);
        EXPECT(!read(channel.out, buffer, 1), "A pipe stayed open after the call that held it.");
        close(channel.out);
    }
}

SCENARIO(shrinks_under_calls, "exit 0", "A job that shrinks its heap while a thread uses it went wrong.") {
    channel = pipe();
    target = grow(PAGE), wanted = 4;
    int thread = waiting(reads);
    grow(-PAGE), pause(40), grow(PAGE);
    int copy = CHILD(pause(80); quit(!WORD(0)));
    write(channel.in, &nonce, 4);
    EXPECT(outcome(thread) == 4 && WORD(0) == nonce && ending(copy) == EXITED(1), "A waiting call did not use the memory that was there when it went on.");
    thread = waiting(reads);
    grow(-PAGE);
    signal(channel);
    EXPECT(outcome(thread) == -E_BAD_ADDRESS && read(channel.out, buffer, 9) == 1, "A read whose memory had gone was mishandled.");
    grow(PAGE);
    thread = waiting(waits);
    grow(-PAGE);
    signal(channel);
    EXPECT(outcome(thread) == -E_BAD_ADDRESS, "A wait whose memory had gone was mishandled.");
    for (u32 room = 0; room < 10; room += 9) {
        grow(PAGE), wanted = 300;
        fill(channel, PIPE_CAPACITY - room);
        thread = waiting(writes);
        grow(-PAGE);
        EXPECT(read(channel.out, buffer, PAGE) == PIPE_CAPACITY && outcome(thread) == (room ? room : -E_BAD_ADDRESS), "A write whose memory had gone was mishandled.");
    }
    channel.in = CONSOLE, target = (u32)long_line(), wanted = LONG_LINE;
    thread = spawn(0, writes);
    pause(2);
    grow(-LONG_LINE);
    EXPECT(outcome(thread) > 0 || result == -E_BAD_ADDRESS, "A write whose memory had gone was mishandled.");
    write(CONSOLE, "\n", 1);
}

static void works(u32 slot) {
    for (u32 i = slot; i < 3000; i += 10) make_thin(i), check_thick(3000 + i % 600, i % 600);
    for (u32 i = slot; i < 3000; i += 30) check_thin(i), set_words(visit(i + 10), 0);
    quit(0);
}

SCENARIO(threads_under_pressure, "exit 0", "A job whose threads are short of memory went wrong.") {
    began = slow_clock();
    visits = 1000; /* for the calls, and for counts that are lost in a race */
    grow(4000 * PAGE);
    share(1500, 1800);
    for (u32 i = 0; i < 600; i++) make_thick(visit(3000 + i), i);
    channel = pipe(), target = AT(3300) - 2, wanted = 4;
    int reader = settled(spawn(10, reads));
    for (u32 slot = 0; slot < 10; slot++) spawn(slot, works);
    for (u32 slot = 0; slot < 10; slot++) EXPECT(wait(0, buffer) > 0 && peek((u32)buffer) == EXITED(0), "A job whose threads are short of memory went wrong.");
    write(channel.in, &nonce, 4);
    EXPECT(outcome(reader) == 4 && peek(target) == nonce, "A call mishandled a page while memory was short.");
    for (u32 i = 20; i < 3000; i += 30) check_thin(i);
}
