package detect_test

import "testing"

func TestJVM(t *testing.T) {
	runExamples(t, map[string]example{
		"Maven with modules": {
			files: files{
				"pom.xml": "maven-checkstyle-plugin", "a/pom.xml": "", "a/src/test/java/com/example/ATest.java": "",
			},
			installed: "java mvn", suites: []string{"maven: mvn -B -ntp test"},
			formatters: none, checks: []string{"checkstyle: mvn -B -ntp checkstyle:check"},
		},
		"Maven's wrapper": {
			files:  files{"api/pom.xml": "", "api/mvnw": "", "api/src/test/A.java": ""},
			suites: []string{"maven (api): ./mvnw -B -ntp test"},
		},
		"Gradle's wrapper": {
			files: files{
				"build.gradle.kts": "spotless {}", "gradlew": "", "a/build.gradle": "", "a/src/test/A.kt": "",
			},
			installed: "java gradle", suites: []string{"gradle: ./gradlew --no-daemon test"},
			formatters: []string{"spotless: ./gradlew --no-daemon spotlessApply"},
			checks:     []string{"spotless: ./gradlew --no-daemon spotlessCheck"},
		},
		"no tests and no Java": {
			files: files{"build.gradle": "spotless {}", "gradlew": ""}, suites: none, checks: none,
		},
	})
}
