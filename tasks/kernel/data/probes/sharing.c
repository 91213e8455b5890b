#define SHARED_LIMIT 8192
#define AT(page) ((u32)&WORD(page))

static int share(u32 page, u32 count) { return call(CALL_SHARE, AT(page), count * PAGE, 0, 0); }
static int unshare(u32 page, u32 count) { return call(CALL_UNSHARE, AT(page), count * PAGE, 0, 0); }
static int sleep(u32 address, u32 value) { return call(CALL_SLEEP, address, value, 0, 0); }
static int wake(u32 address, u32 count) { return call(CALL_WAKE, address, count, 0, 0); }
static int settled(int pid) { pause(40); return pid; }

/* Writes to more pages than RAM has, so that the kernel must move or merge the others. */
static void stir(u32 value) { for (u32 i = 100; i < 1700; i++) (&WORD(i))[3] = value + i; }

/* A game on the heap's last pages, which hold few kinds of content, so that many are equal. */
#define BOARD 2040
#define SQUARES 16
struct board { u8 *shared[SQUARES], own[SQUARES]; };
static u8 *next_shared = buffer;
static u32 dice;

static u32 roll(u32 sides) { return ((dice = dice * 0x2c9277b5 + 1) >> 12) % sides; }
static u8 *kind_at(struct board *board, u32 i) { return board->shared[i] ? board->shared[i] : &board->own[i]; }

static void look(struct board *board) {
    for (u32 i = 0; i < SQUARES; i++) {
        u32 kind = *kind_at(board, i), *page = (u32 *)AT(BOARD + i);
        EXPECT(page[0] == (kind > 2 ? kind * 0x2c9277b5 + 1 : 0) && (kind > 2 || page[9] == kind), "A page held the wrong data after some were shared, unshared or given back.");
    }
}

/* A parent waits for its child, and then plays the child's moves on paper to learn what it should see. */
static void play(struct board board, u32 depth, int real) {
    for (u32 move = 0; move < 24; move++) {
        u32 what = roll(12), first = roll(SQUARES), count = 1 + roll(SQUARES - first), kind = roll(5);
        if (move % 8 == 7 && depth) {
            if (real) EXPECT(ending(CHILD(play(board, depth - 1, 1))) == EXITED(0), "A job that shares pages went wrong.");
            play(board, depth - 1, 0);
        } else if (what < 7) {
            *kind_at(&board, first) = kind;
            if (real && kind > 2) make_thick(&WORD(BOARD + first), kind);
            else if (real) set_words((u32 *)AT(BOARD + first), 0), (&WORD(BOARD + first))[9] = kind;
        } else if (what < 10) {
            for (u32 i = first; i < first + count; i++) if (!board.shared[i]) *(board.shared[i] = next_shared++) = board.own[i];
            EXPECT(!real || !share(BOARD + first, count), "share gave a wrong result.");
        } else if (what < 11) {
            for (u32 i = first; i < first + count; i++) board.own[i] = *kind_at(&board, i), board.shared[i] = 0;
            EXPECT(!real || !unshare(BOARD + first, count), "unshare gave a wrong result.");
        } else {
            for (u32 i = SQUARES - count; i < SQUARES; i++) board.own[i] = 0, board.shared[i] = 0;
            if (real) grow(-count * PAGE), grow(count * PAGE);
        }
        if (real && move == 12 && depth) stir(dice);
        if (real && move % 3) look(&board);
    }
}

SCENARIO(shares_and_unshares, "exit 0", "A job that shares pages went wrong.") {
    static struct board empty;
    grow((BOARD + SQUARES) * PAGE);
    EXPECT(share(0, 0) == -E_INVALID && share(BOARD, SQUARES + 1) == -E_INVALID && share(2, -1) == -E_INVALID && unshare(-1, 2) == -E_INVALID && call(CALL_SHARE, HEAP_START + 4, PAGE, 0, 0) == -E_INVALID, "A call took a range that it must refuse.");
    dice = nonce;
    play(empty, 2, 1);
}

SCENARIO(shares_under_pressure, "exit 0", "A job that shares many pages went wrong.") {
    struct pipe p = pipe();
    began = slow_clock();
    visits = 3000; /* for the calls */
    grow(9000 * PAGE);
    EXPECT(!share(0, 8000) && share(7000, 1193) == -E_LIMIT && !share(100, SHARED_LIMIT - 100) && share(8999, 1) == -E_LIMIT, "The limit on shared pages was not kept.");
    for (u32 i = 0; i < 420; i++) make_thick(visit(8200 + i), i);
    int child = CHILD(for (u32 i = 0; i < 6000; i++) make_thin(i); for (u32 i = 0; i < 1500; i++) make_thick(visit(6000 + i), i % 420); read(p.out, visit(8100) - 1, 8));
    write(p.in, (u32[]){nonce, ~nonce}, 8);
    EXPECT(ending(child) == EXITED(0), "A job that shares many pages went wrong.");
    visits += 7500;
    for (u32 i = 0; i < 6000; i += 5) check_thin(i);
    for (u32 i = 0; i < 420; i += 7) visit(6000 + i)[0] = 0, check_thick(6420 + i, i), check_thick(8200 + i, i);
    EXPECT(visit(8099)[1023] == nonce && visit(8100)[0] == ~nonce, "A call mishandled a shared page.");
    child = CHILD(await(p); check_thin(77));
    grow(-9000 * PAGE);
    grow(9000 * PAGE);
    EXPECT(share(0, 1) == -E_LIMIT, "The limit on shared pages was not kept.");
    signal(p);
    EXPECT(ending(child) == EXITED(0) && !share(0, SHARED_LIMIT), "Shared pages did not last as long as specified.");
    for (u32 i = 0; i < 970; i++) make_thick(visit(i), ~i);
}

static int sleeper(u32 address) { return settled(CHILD(int got = sleep(address, 0); quit(got == -E_INTERRUPTED ? 9 : got ? 8 : taken_count))); }

SCENARIO(sleeps, "stuck 0", "A job whose processes sleep went wrong.") {
    grow(2000 * PAGE);
    handle(0);
    EXPECT(sleep(AT(0), 1) == -E_CHANGED && sleep(AT(0) + 2, 0) == -E_INVALID && sleep(KERNEL, 0) == -E_BAD_ADDRESS && wake(AT(2000), 1) == -E_BAD_ADDRESS && !wake(IMAGE_START, 1), "sleep or wake gave a wrong result.");
    sleeper(AT(0));
    settled(CHILD(share(0, 1); sleep(AT(0), 0)));
    share(0, 2);
    int first = sleeper(AT(0)), doomed = sleeper(AT(0)), second = sleeper(AT(0)), third = sleeper(AT(0)), beside = sleeper(AT(0) + 4), equal = sleeper(AT(1));
    stir(1);
    WORD(0) = 1;
    stop(settled(doomed));
    EXPECT(!wake(AT(0), 0) && ending(CHILD(unshare(0, 1); quit(wake(AT(0), 9)))) == EXITED(0), "wake woke the wrong processes.");
    EXPECT(wake(AT(0), 1) == 1 && ending(WAKES_LATEST_FIRST ? third : first) == EXITED(0), "wake woke the wrong processes.");
    EXPECT(wake(AT(0), -1) == 2 && !wake(AT(0), 1) && ending(second) == EXITED(0), "wake woke the wrong processes.");
    EXPECT(wake(AT(0) + 4, 1) == 1, "wake woke the wrong processes.");
    notify(beside, 1);
    EXPECT((ending(beside) | EXITED(1)) == EXITED(1), "A sleep that was woken did not give 0.");
    WORD(1) = 1;
    notify(equal, 1);
    EXPECT(ending(equal) == EXITED(CALLS_RESTART ? 8 : 9) && !wake(AT(1), 1), "A sleep was not interrupted as specified.");
    passed();
    sleep(AT(1), 1);
}
