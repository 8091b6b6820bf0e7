"""The fields that Eshkol reads in the replies of Moodle's own functions."""

from pydantic import BaseModel, Field


class _Module(BaseModel):
    course: int
    instance: int
    modname: str


class Module(BaseModel):
    cm: _Module


class _Setting(BaseModel):
    plugin: str
    subtype: str
    name: str
    value: str | None = None


class Assignment(BaseModel):
    id: int
    name: str
    intro: str = ""
    introformat: int = 1
    grade: float  # a scale's id is negative
    teamsubmission: bool
    markingworkflow: bool
    blindmarking: bool
    revealidentities: bool
    configs: list[_Setting]

    def uses(self, subtype: str, plugin: str) -> bool:
        wanted = _Setting(plugin=plugin, subtype=subtype, name="enabled", value="1")
        return wanted in self.configs


class _Course(BaseModel):
    assignments: list[Assignment]


class Courses(BaseModel):
    courses: list[_Course]


class _Area(BaseModel):
    activemethod: str | None = None


class Definitions(BaseModel):
    areas: list[_Area]


class _Group(BaseModel):
    id: int


class Groups(BaseModel):
    groups: list[_Group]


class Participant(BaseModel):
    id: int
    fullname: str = ""
    email: str = ""
    idnumber: str = ""


class Text(BaseModel):
    text: str = ""
    format: int = 1


class File(BaseModel):
    filename: str = ""
    timemodified: int = 0


class _Files(BaseModel):
    files: list[File] = []


class _Plugin(BaseModel):
    type: str
    editorfields: list[Text] = []
    fileareas: list[_Files] = []


class WithPlugins(BaseModel):
    plugins: list[_Plugin] = []

    def text(self, plugin: str) -> Text:
        fields = (field for own in self.plugins if own.type == plugin for field in own.editorfields)
        return next(fields, Text())

    @property
    def files(self) -> list[File]:
        return [file for own in self.plugins for area in own.fileareas for file in area.files]


class Submission(WithPlugins):
    userid: int
    attemptnumber: int
    status: str
    gradingstatus: str = ""


class Grade(BaseModel):
    userid: int
    attemptnumber: int
    grade: str | None = None


class _Listed(BaseModel):
    submissions: list[Submission] = []
    grades: list[Grade] = []


class _Warning(BaseModel):
    warningcode: str


class Listing(BaseModel):
    assignments: list[_Listed]
    warnings: list[_Warning] = []

    @property
    def is_denied(self) -> bool:
        return _Warning(warningcode="1") in self.warnings


class _Last(BaseModel):
    submission: Submission | None = None
    gradingstatus: str = ""


class Status(BaseModel):
    lastattempt: _Last = Field(default_factory=_Last)
    feedback: WithPlugins = Field(default_factory=WithPlugins)


class GradeItem(BaseModel):
    cmid: int | None = None
    gradeishidden: bool | None = None
    gradeislocked: bool | None = None
    gradeisoverridden: bool | None = None


class _UserGrades(BaseModel):
    gradeitems: list[GradeItem]


class GradeReport(BaseModel):
    usergrades: list[_UserGrades]
