"""The programs of docs/porting.md do what the page says."""

from support import *

PAGE = (SOURCE / "docs" / "porting.md").read_text()
IN_PLACE, ON_VIEWS = [text for text in re.findall(r"(?s)```c\n(.*?)```", PAGE) if "main(" in text]


@needs_gpu_support
class Guide(TeffccTest):
    def test_every_step_gives_the_same_answer(self):
        for text in IN_PLACE, ON_VIEWS:
            self.here.write("decay.c", text)
            self.here.teffcc("-Wall -Wextra -Werror decay.c")
            self.assertEqual(self.here.run("./a.out"), "41001.457 82.003\n")

    def test_the_refusal_is_quoted_exactly(self):
        self.here.write("decay.c", IN_PLACE.replace(" reduction(+ : total)", ""))
        self.assertIn(f"```\n{self.here.teffcc('decay.c', fails=True)}```", PAGE)

    def test_the_profile_is_quoted_exactly(self):
        self.here.write("decay.c", IN_PLACE)
        self.here.teffcc("decay.c")
        self.assertIn(re.search(r"```\n( +bytes .*\n.*\n)", PAGE)[1], self.here.run("./a.out", TEFF_BACKEND="debug", TEFF_PROFILE="1"))


main()
