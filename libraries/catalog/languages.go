package catalog

// Language is what the libraries of one language need.
type Language struct {
	Name  string
	tools []tool
	// steps build the language's adapters, in the libraries folder. They are run again
	// when a file under sources has changed, or output is gone.
	steps   [][]string
	sources []string
	output  string
	// command starts an adapter. A word with a slash is a path in the libraries folder.
	command []string
}

// tool is a program that must be on PATH.
type tool struct{ program, howToGet string }

// The languages.
var (
	Java = &Language{
		Name: "Java",
		tools: []tool{
			{"java", `install a JDK, 17 or later, as with "apt install default-jdk-headless" or "brew install openjdk"`},
			{"mvn", `install Maven, as with "apt install maven" or "brew install maven"`},
		},
		steps:   [][]string{{"mvn", "-q", "-f", "java/pom.xml", "package"}},
		sources: []string{"java/pom.xml", "java/src"},
		output:  "java/target/adapters.jar",
		// These flags make a JVM start sooner and take less memory.
		command: []string{"java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xss256k", "-jar", "java/target/adapters.jar"},
	}
	Python = &Language{
		Name:  "Python",
		tools: []tool{{"python3", `install Python 3.10 or later, as with "apt install python3-venv" or "brew install python"`}},
		steps: [][]string{
			{"python3", "-m", "venv", "--clear", ".venv"},
			{".venv/bin/python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-r", "requirements.txt"},
		},
		sources: []string{"requirements.txt"},
		output:  ".venv/bin/python",
		command: []string{".venv/bin/python"},
	}
	Node = &Language{
		Name: "Node",
		tools: []tool{
			{"node", `install Node.js 20 or later, from https://nodejs.org or with "brew install node"`},
			{"npm", `it comes with Node.js, or from "apt install npm"`},
		},
		steps:   [][]string{{"npm", "ci", "--loglevel=error"}},
		sources: []string{"package.json", "package-lock.json"},
		output:  "node_modules",
		command: []string{"node"},
	}
	// Go's libraries are compiled into the lockbench program.
	Go = &Language{Name: "Go", tools: []tool{{"go", "install Go from https://go.dev/dl"}}}
)
