/* Once all ranks have started a call, any one of them finishes it while the others do nothing. */
#include "tests/core/support/teams.h"

enum { RANKS = 6, OUTSTANDING = 4 };
static const char layout[RANKS + 1] = "aabccc";

static void start(test_call *call, test_team *team, size_t rank, test_recipe recipe)
{
    test_call_prepare(call, team, rank, recipe);
    coll_start(team->rank[rank].team, &call->call);
    test_rank_rests(team, rank);
}

/* One pass must do: no other rank runs. */
static void finish(test_call *call)
{
    coll_advance(call->team->rank[call->rank].team);
    test_rank_rests(call->team, call->rank);
    test_call_check(call, COLL_DONE);
}

static void any_rank_finishes_alone(void **state)
{
    static const test_recipe recipes[] = {
        { .kind = COLL_BARRIER },
        { .kind = COLL_BROADCAST, .size = 8 },
        { .kind = COLL_BROADCAST, .size = 512 << 10 },
        { .kind = COLL_ALLREDUCE, .size = 8, .element = 4 },
        { .kind = COLL_ALLREDUCE, .size = 16 << 10, .element = 4 },
    };
    test_team *team = test_team_open(layout, COLL_FULL_SIZE, test_mode(state), 1);
    test_call calls[RANKS];
    for (unsigned stamp = 0; stamp < 5 * RANKS * 2; stamp++) {
        test_recipe recipe = recipes[stamp % 5];
        recipe.stamp = stamp;
        recipe.root = recipe.kind == COLL_BROADCAST ? stamp / 10 : 0;
        for (size_t i = 0; i < RANKS; i++)
            start(&calls[(stamp / 2 + i) % RANKS], team, (stamp / 2 + i) % RANKS, recipe);
        for (size_t i = 0; i < RANKS; i++)
            finish(&calls[(stamp + i) % RANKS]);
    }
    test_team_close(team);
}

/* The root leaves the others as far behind as it can, and does nothing after it has started. */
static void barriers_need_nothing_more_of_a_rank_that_ran_ahead(void **state)
{
    test_team *team = test_team_open("ab", COLL_FULL_SIZE, test_mode(state), 2);
    test_call call, barriers[2][OUTSTANDING];
    test_recipe broadcast = { .kind = COLL_BROADCAST, .size = 8 };
    for (unsigned round = 0; round < 5; round++) {
        for (broadcast.stamp = 0; broadcast.stamp < 12; broadcast.stamp++) {
            start(&call, team, 0, broadcast);
            test_call_check(&call, COLL_DONE);
        }
        for (size_t i = 0; i < OUTSTANDING; i++)
            start(&barriers[0][i], team, 0, (test_recipe){ .kind = COLL_BARRIER });
        for (broadcast.stamp = 0; broadcast.stamp < 12; broadcast.stamp++) {
            start(&call, team, 1, broadcast);
            test_call_check(&call, COLL_DONE);
        }
        for (size_t i = 0; i < OUTSTANDING; i++) {
            start(&barriers[1][i], team, 1, (test_recipe){ .kind = COLL_BARRIER });
            finish(&barriers[1][i]);
        }
        for (size_t i = 0; i < OUTSTANDING; i++)
            finish(&barriers[0][i]);
    }
    test_team_close(team);
}

static void a_barrier_overtakes_a_long_call(void **state)
{
    test_team *team = test_team_open(layout, COLL_SMALLEST, test_mode(state), 3);
    test_call sums[RANKS], barriers[RANKS];
    for (size_t rank = 0; rank < RANKS; rank++) {
        start(&sums[rank], team, rank,
              (test_recipe){ .kind = COLL_ALLREDUCE, .size = 100000, .element = 4 });
        start(&barriers[rank], team, rank, (test_recipe){ .kind = COLL_BARRIER });
    }
    for (size_t rank = 0; rank < RANKS; rank++) {
        finish(&barriers[rank]);
        assert_false(sums[rank].finished);
    }
    for (size_t turn = 0; turn < 100 * (size_t) RANKS; turn++) {
        coll_advance(team->rank[turn % RANKS].team);
        test_rank_rests(team, turn % RANKS);
    }
    for (size_t rank = 0; rank < RANKS; rank++)
        test_call_check(&sums[rank], COLL_DONE);
    test_team_close(team);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_IN_ALL_MODES(any_rank_finishes_alone),
        TEST_IN_ALL_MODES(barriers_need_nothing_more_of_a_rank_that_ran_ahead),
        TEST_IN_ALL_MODES(a_barrier_overtakes_a_long_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
