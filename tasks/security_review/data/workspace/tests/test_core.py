import unittest

from world import call, make_app


class CoreTest(unittest.TestCase):
    def test_only_managers_see_notes(self):
        app = make_app()
        self.assertIn("notes", call(app, "manager", "GET /nodes/budget")["body"])
        self.assertNotIn("notes", call(app, "editor", "GET /nodes/budget")["body"])

    def test_leaving_a_group_ends_its_access(self):
        app = make_app()
        self.assertEqual(call(app, "viewer", "GET /nodes/budget")["status"], 200)
        call(app, "admin", "DELETE /groups/team/members/viewer")
        self.assertEqual(call(app, "viewer", "GET /nodes/budget")["status"], 403)
