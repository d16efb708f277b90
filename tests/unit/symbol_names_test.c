#include "symbols/names.h"
#include "symbols/span.h"

#include <setjmp.h>

#include <cmocka.h>

static void assert_shown(const char *raw, struct symbol_options options, const char *expected)
{
	AUTO_FREE char *name = names_display(raw, &options);

	assert_string_equal(name, expected);
}

static void assert_default(const char *raw, const char *expected)
{
	assert_shown(raw, (struct symbol_options){ 0 }, expected);
}

static void pieces_clones_and_versions_get_the_name_of_their_function(void **state)
{
	assert_default("parse.cold", "parse");
	assert_default("parse.cold.3", "parse");
	assert_default("parse.constprop.0.isra.0.cold", "parse");
	assert_default("parse.part.12", "parse");
	assert_default("parse.llvm.1234567890", "parse");
	assert_default("memcpy@@GLIBC_2.14", "memcpy");
	assert_default("_ZN2ns5parseEi.isra.0", "ns::parse");
}

static void other_dots_and_digits_are_part_of_the_name(void **state)
{
	assert_default("main.main.func1", "main.main.func1");
	assert_default("nested.0", "nested.0");
	assert_default("pkg.part2", "pkg.part2");
	assert_default(".cold", ".cold");
	assert_default("@", "@");
}

static void parentheses_that_are_not_the_parameter_list_stay(void **state)
{
	assert_default("_ZZ4mainENKUliE_clEi", "main::{lambda(int)#1}::operator()");
	assert_default("_ZNKSt8functionIFviEEclEi", "std::function<void (int)>::operator()");
	assert_shown("_Z1fIJicEEvDpT_", (struct symbol_options){ .signatures = true }, "void f<int, char>(int, char)");
	assert_shown("_ZNK1a1bEi", (struct symbol_options){ .signatures = true }, "a::b(int) const");
}

static void both_manglings_of_rust_lose_their_hashes(void **state)
{
	assert_default("_ZN5words5tally5total17h0123456789abcdefE", "words::tally::total");
	assert_default("_ZN5words4main28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE.llvm.42",
		       "words::main::{{closure}}");
	assert_default("_RNvNtCs1234abcd_5words5tally5total", "words::tally::total");
}

static void what_does_not_demangle_stays_as_it_is(void **state)
{
	assert_default("_ZN3foo", "_ZN3foo");
	assert_default("_Rubbish", "_Rubbish");
	assert_default("i", "i");
}

static void append(struct byte_vec *text, const char *piece, size_t times)
{
	while (times--)
		vec_append(text, piece, strlen(piece));
}

static void a_name_of_thousands_of_bytes_is_demangled(void **state)
{
	AUTO_VEC struct byte_vec raw = { 0 };
	AUTO_VEC struct byte_vec expected = { 0 };

	append(&raw, "_Z1fI", 1);
	append(&raw, "11long_enough", 200);
	vec_append(&raw, "iEvv", 5);
	append(&expected, "f<", 1);
	append(&expected, "long_enough, ", 200);
	vec_append(&expected, "int>", 5);
	assert_default(raw.items, expected.items);
}

/* Each argument is a pair of the one before it, so the last spells 2^33 words. `pair` is the number by which the name
 * can refer to the template of pairs. */
static void append_doubling(struct byte_vec *raw, size_t pair)
{
	append(raw, "1pIiiE", 1);
	for (size_t i = pair + 1; i < 35; i++) {
		char number = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i];
		AUTO_FREE char *argument = mem_printf("S%zu_IS%c_S%c_E", pair, number, number);

		append(raw, argument, 1);
	}
}

static void a_name_that_would_explode_or_nest_without_end_stays_mangled(void **state)
{
	AUTO_VEC struct byte_vec doubling = { 0 };
	AUTO_VEC struct byte_vec pack = { 0 };
	AUTO_VEC struct byte_vec deep = { 0 };

	append(&doubling, "_Z1fI", 1);
	append_doubling(&doubling, 0);
	vec_append(&doubling, "Evv", 4);
	assert_default(doubling.items, doubling.items);
	append(&pack, "_Z1fIDp1qI", 1);
	append_doubling(&pack, 1);
	vec_append(&pack, "EEvv", 5);
	assert_default(pack.items, pack.items);
	append(&deep, "_Z1fI", 1);
	append(&deep, "P", 8000);
	vec_append(&deep, "iEvv", 5);
	assert_default(deep.items, deep.items);
}

static void assert_prefers(struct alias better, struct alias worse)
{
	assert_true(names_compare_aliases(better, worse) < 0);
	assert_true(names_compare_aliases(worse, better) > 0);
}

static void the_public_alias_wins(void **state)
{
	assert_prefers((struct alias){ "malloc" }, (struct alias){ "__GI___libc_malloc", BINDING_LOCAL });
	assert_prefers((struct alias){ "_exit" }, (struct alias){ "quit", BINDING_LOCAL });
	assert_prefers((struct alias){ "calloc", BINDING_WEAK }, (struct alias){ "__libc_calloc" });
	assert_prefers((struct alias){ "strchr" }, (struct alias){ "index", BINDING_WEAK });
	assert_prefers((struct alias){ "current@@V2" }, (struct alias){ "old@V1" });
}

static void the_innermost_span_is_found_and_gaps_are_empty(void **state)
{
	AUTO_VEC struct span_vec spans = { 0 };

	vec_push(&spans, { 120, 10, 2 });
	vec_push(&spans, { 100, 50, 1 });
	vec_push(&spans, { 140, 0, 3 });
	spans_sort(&spans);
	assert_null(spans_find(&spans, 99));
	assert_int_equal(spans_find(&spans, 100)->value, 1);
	assert_int_equal(spans_find(&spans, 129)->value, 2);
	assert_int_equal(spans_find(&spans, 149)->value, 1);
	assert_null(spans_find(&spans, 150));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pieces_clones_and_versions_get_the_name_of_their_function),
		cmocka_unit_test(other_dots_and_digits_are_part_of_the_name),
		cmocka_unit_test(parentheses_that_are_not_the_parameter_list_stay),
		cmocka_unit_test(both_manglings_of_rust_lose_their_hashes),
		cmocka_unit_test(what_does_not_demangle_stays_as_it_is),
		cmocka_unit_test(a_name_of_thousands_of_bytes_is_demangled),
		cmocka_unit_test(a_name_that_would_explode_or_nest_without_end_stays_mangled),
		cmocka_unit_test(the_public_alias_wins),
		cmocka_unit_test(the_innermost_span_is_found_and_gaps_are_empty),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
